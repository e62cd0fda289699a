"""The encodings of raw samples, with NumPy's name for what each stores. This module loads without NumPy."""

from typing import Literal

Encoding = Literal["s16le", "s32le", "f32le", "u8", "mulaw", "alaw"]
STORED: dict[Encoding, str] = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4", "u8": "u1", "mulaw": "u1", "alaw": "u1"}
