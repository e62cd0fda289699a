"""Convert a Whisper model for faster-whisper: python -m tools.convert_whisper openai/whisper-tiny build/whisper-tiny

The tests and the benchmark use OpenAI's own weights, converted so. It needs torch and transformers.
"""

import argparse
from pathlib import Path

from ctranslate2.converters import TransformersConverter

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name on the Hugging Face Hub, or a folder")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    converter = TransformersConverter(options.model, copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(options.folder), quantization="int8", force=True)
