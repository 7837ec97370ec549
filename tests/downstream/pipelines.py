"""Runs a pipeline of NeuroKit2 or MNE, and saves its results: `pipelines.py NAME FILE [swap]`."""

import sys

import numpy as np
import swap


def ecg():
    import neurokit2 as nk

    x = nk.ecg_simulate(60, sampling_rate=250, noise=0.05, method="simple", random_state=0)
    table, found = nk.ecg_process(x, sampling_rate=250)
    spectrum = nk.hrv_frequency(found["ECG_R_Peaks"], sampling_rate=250)
    return [table["ECG_Clean"], table["ECG_Rate"], found["ECG_R_Peaks"], spectrum["HRV_HF"]]


def skin_and_breath():
    import neurokit2 as nk

    skin = nk.eda_simulate(60, sampling_rate=100, scr_number=5, random_state=0)
    breath = nk.rsp_simulate(120, sampling_rate=100, random_state=0)
    eda, rsp = nk.eda_process(skin, sampling_rate=100), nk.rsp_process(breath, sampling_rate=100)
    return [eda[0]["EDA_Phasic"], eda[1]["SCR_Peaks"], rsp[0]["RSP_Clean"], rsp[0]["RSP_Rate"]]


def pulse_and_muscle():
    import neurokit2 as nk

    pulse = nk.ppg_simulate(60, sampling_rate=100, random_state=0)
    muscle = nk.emg_simulate(10, sampling_rate=1000, burst_number=3, random_state=0)
    ppg, emg = nk.ppg_process(pulse, sampling_rate=100), nk.emg_process(muscle, sampling_rate=1000)
    return [ppg[0]["PPG_Clean"], ppg[1]["PPG_Peaks"], emg[0]["EMG_Amplitude"]]


def eeg():
    import mne

    volts = 1e-5 * np.random.default_rng(0).standard_normal((8, 36000)) + 0.02
    raw = mne.io.RawArray(volts, mne.create_info(8, 600.615, "eeg"))
    raw.filter(1, 40, method="iir").notch_filter(50, method="iir").resample(200, method="polyphase")
    epochs = mne.make_fixed_length_epochs(raw, 2).load_data()
    detrended = mne.filter.detrend(raw.get_data())
    spectrum = raw.compute_psd("welch", n_fft=512).get_data()
    envelope = raw.copy().apply_hilbert(envelope=True).get_data()
    return [raw.get_data(), epochs.get_data(), detrended, spectrum, envelope]


PIPELINES = {fn.__name__: fn for fn in (ecg, skin_and_breath, pulse_and_muscle, eeg)}

if __name__ == "__main__":
    name, file, *swapping = sys.argv[1:]
    if swapping:
        swap.install()
    np.savez(file, *map(np.asarray, PIPELINES[name]()))
    print(f"calls of jaxdsp: {swap.calls.total()}, of {sorted(swap.calls)}")
