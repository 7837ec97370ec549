"""Prints the accuracy table of docs/filters.md."""

import os

import jax
import numpy as np
import scipy.signal as ss

import jaxdsp as dsp
from benchmarks.harness import noise

FILTERS = {
    "low-pass 1 kHz": ss.butter(2, 1000, fs=48000, output="sos"),
    "low-pass 20 Hz": ss.butter(2, 20, fs=48000, output="sos"),
    "high-pass 20 Hz": ss.butter(2, 20, "high", fs=48000, output="sos"),
    "high-pass 23 kHz": ss.butter(2, 23000, "high", fs=48000, output="sos"),
    "notch 50 Hz, Q 30": ss.tf2sos(*ss.iirnotch(50, 30, fs=48000)),
    "Butterworth 8, low-pass 50 Hz": ss.butter(8, 50, fs=48000, output="sos"),
    "Butterworth 5, band-pass 49 to 51 Hz": ss.butter(5, [49, 51], "band", fs=48000, output="sos"),
}


def main() -> None:
    """Measures both paths, and scipy in float32."""
    x = noise(441000)
    print("| filter | native | portable | scipy in float32 |\n|---|--:|--:|--:|")
    for name, sos in FILTERS.items():
        exact, results = ss.sosfilt(sos, x), []
        for backend in ("native", "portable"):
            os.environ["JAXDSP_BACKEND"] = backend
            jax.clear_caches()
            results.append(np.asarray(dsp.sosfilt(sos, x)))
        results.append(ss.sosfilt(sos.astype(np.float32), x))
        errors = (20 * np.log10(np.linalg.norm(y - exact) / np.linalg.norm(exact)) for y in results)
        print(f"| {name} |", " | ".join(f"{error:.0f}" for error in errors), "|")


if __name__ == "__main__":
    main()
