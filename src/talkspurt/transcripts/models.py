"""Finding a Whisper model on the disk. Its first download is talkspurt's only use of the network."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from talkspurt.support.errors import TalkspurtError
from talkspurt.support.extras import needing
from talkspurt.support.files import StrPath

_log = logging.getLogger("talkspurt")


def checked_name(model: StrPath) -> str:
    """A folder's absolute path, or a name on the hub."""
    with needing("transcribe", "transcribing"):
        from faster_whisper import available_models

    if not isinstance(model, str | os.PathLike):
        raise TalkspurtError(f"model must be a name or a folder, not {model!r}")
    if os.path.isfile(os.path.join(model, "model.bin")):
        return os.path.abspath(model)
    if isinstance(model, str) and (model in available_models() or _could_be_on_hub(model)):
        return model
    if os.path.isdir(model):
        raise _unconverted(model)
    raise TalkspurtError(
        f"{model}: is neither a model's folder nor its name; give OWNER/NAME on the Hugging Face Hub, "
        f"or one of {', '.join(available_models())}"
    )


def model_folder(name: str) -> Path:
    """The folder for a `checked_name`. The hub is asked only if the cache lacks the model."""
    from faster_whisper import download_model

    if os.path.isabs(name):
        return Path(name)
    with suppress(OSError, ValueError):
        cached = Path(download_model(name, local_files_only=True))
        if _is_whole(cached):
            return cached
    _log.warning(f"downloading the model {name} from the Hugging Face Hub, this once; no audio is sent")
    try:
        folder = Path(download_model(name))
    except Exception as error:  # the hub's client passes on those of its HTTP library, which differs by version
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise TalkspurtError(f"{name}: the model cannot be downloaded; a folder will do instead ({cause})") from error
    if not (folder / "model.bin").is_file():
        raise _unconverted(name)
    return folder


def _could_be_on_hub(name: str) -> bool:
    """Whether it reads OWNER/NAME, and is not rather the mistyped path of a folder."""
    owner, _, rest = name.partition("/")
    return bool(owner and rest) and "/" not in rest and not owner.startswith("~") and not os.path.exists(owner)


def _is_whole(folder: Path) -> bool:
    """A download that broke off leaves some of the files."""
    return all(any(folder.glob(name)) for name in ("model.bin", "config.json", "tokenizer.json", "vocabulary.*"))


def _unconverted(model: StrPath) -> TalkspurtError:
    return TalkspurtError(
        f"{model}: has no model.bin, so it is not a model for faster-whisper; ct2-transformers-converter makes one"
    )
