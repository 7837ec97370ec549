"""Every benchmark, as `module.function`, under the heading that it is published with."""

MAIN = (
    *("front_ends.one_clip", "spectra.batch_log_mel", "spectra.unseen_lengths"),
    *("filters.one_long_row", "training.stft_loss", "resampling.resampling"),
    *("analysis.traced_speed", "transforms.long_rfft", "streams.live"),
    *("music_and_speech.against_sonara", "small_calls.short_signals", "command_line.speech"),
)

SECTIONS = {
    "Main jobs": MAIN,
    "Spectra": (
        *("front_ends.other_calls", "spectra.other_log_mels", "spectra.awkward_stft"),
        *(
            "spectra.long_frames",
            "training.log_mel_gradient",
            "training.inverse",
            "transforms.rfft",
        ),
    ),
    "Filters": (
        *("filters.biquad", "filters.between_other_work"),
        *("filters.batch", "filters.follower", "filters.subnormal_tail"),
        *("filters.gradients", "filters.portable_first_call", "filters.portable_envelope"),
        *("training.convolution", "training.convolution_methods", "training.unseen_conv1d"),
    ),
    "Resampling, analysis, effects and augmentation": (
        "resampling.nearly_coprime",
        *("analysis.loudness", "analysis.features", "analysis.time_and_pitch"),
        *("analysis.augmentation", "plain_calls.first_calls"),
    ),
    "Music and speech": tuple(
        f"music_and_speech.{name}"
        for name in ("music", "presets", "meters", "more_music", "mel_inverse")
    ),
    "Sequences, synthesis and wavelets": (
        *("sequences.warping", "sequences.decoding", "synthesis.harmonic"),
        *("wavelets.continuous", "wavelets.discrete"),
    ),
    "Rooms, arrays and scores": (
        "far_field.rooms",
        "far_field.dereverberation",
        "far_field.scores",
    ),
    "scipy.signal": tuple(
        f"scipy_signal.{name}" for name in ("headline", "time_first", "batches", "one_row")
    ),
    "Plain calls": (
        *("small_calls.one_frame", "small_calls.one_second", "plain_calls.unseen_lengths"),
    ),
    "Long signals, workers and files": (
        *("scaling.ten_times_longer", "workers.forked_worker", "workers.host_mel"),
        *(
            "streams.slowest_steps",
            "streams.compiled",
            "files.whole_files",
            "files.end_of_an_hour",
            "command_line.music",
        ),
    ),
}
