from benchmarks.compiler_plan import launches_and_bytes


def test_launches_and_bytes_are_counted_through_loops():
    module = """
%body (p: f32[8]) -> f32[8] {
  %p = f32[8]{0} parameter(0)
  ROOT %f = f32[8]{0} fusion(%p), kind=kLoop, calls=%fused
}
ENTRY %main (x: f32[8]) -> f64[2,4] {
  %x = f32[8]{0} parameter(0)
  %w = f32[8]{0} while(%x), condition=%c, body=%body, backend_config={"known_trip_count":{"n":"5"}}
  %o = f32[8]{0} while(%w), condition=%c, body=%body
  ROOT %y = f64[2,4]{1,0} custom-call(%o, %x), custom_call_target="gemm"
}"""
    assert launches_and_bytes(module) == (7, 6 * 64 + 128)
