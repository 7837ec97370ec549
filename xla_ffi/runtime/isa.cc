// Tells Python which build of the kernels this processor can run, before any of them is loaded.

// 0 for baseline, 1 for AVX2 and 2 for AVX-512. The features match the flags in CMakeLists.txt.
extern "C" [[gnu::visibility("default")]] int jaxdsp_isa_level() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  return avx512 ? 2 : 1;
#else
  return 0;
#endif
}

// The build runs this to learn which instruction set a development install needs.
#ifdef JAXDSP_PROBE
int main() { return jaxdsp_isa_level(); }
#endif
