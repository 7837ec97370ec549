"""What a file is taken for, by the end of its name in any letter case."""

AUDIO = (
    *(".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".avi", ".bwf"),
    *(".caf", ".flac", ".flv", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3"),
    *(".mp4", ".oga", ".ogg", ".ogv", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave"),
    *(".weba", ".webm", ".wma", ".wv"),
)
TAR = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
PARQUET = (".parquet",)
SHARD = TAR + PARQUET
MANIFEST = (".json", ".jsonl", ".manifest")


def has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    """Whether the name ends in one of these."""
    return name.lower().endswith(suffixes)


def is_metadata(path: str) -> bool:
    """macOS keeps metadata in "._" files, which carry the suffix of the file that they describe."""
    return "/._" in f"/{path}"
