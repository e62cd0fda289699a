"""A voice activity detector for LiveKit Agents. It needs the `livekit` extra."""

import time
from typing import Any
from weakref import WeakSet

import numpy as np
from livekit import rtc
from livekit.agents import vad
from livekit.agents.voice import io

from talkspurt.audio.playout import Playout
from talkspurt.audio.spectra import FRAME_STEP, RATE
from talkspurt.speech.live.network import STEP
from talkspurt.speech.live.utterances import Listener
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.arrays import Floats

_INTERVAL = STEP * FRAME_STEP  # seconds between two decisions
_LOST_IN_PAUSE = 0.25  # seconds; a room's output drops what it has queued, which is 0.2 s and a frame


class TalkspurtVAD(vad.VAD):
    """Use it wherever LiveKit Agents takes a `vad`. It works at any sample rate.

    The options are those of `talkspurt.utterances`, such as `foreground`. `min_silence` is longer than in `Stream`,
    since LiveKit's turn detector asks for that.
    """

    def __init__(self, *, min_silence: float = 0.55, max_speech: float = 60, **options: Any) -> None:
        super().__init__(capabilities=vad.VADCapabilities(update_interval=_INTERVAL))
        self.options = {"min_silence": min_silence, "max_speech": max_speech, **options}
        Listener(RATE, **self.options)  # checks the options, and loads the network before the first call
        self.playouts: WeakSet[Playout] = WeakSet()  # one for each stream, since a session may open several

    @property
    def model(self) -> str:
        return "live"

    @property
    def provider(self) -> str:
        return "talkspurt"

    @property
    def min_silence_duration(self) -> float:
        """Under the name by which LiveKit checks it."""
        return float(self.options["min_silence"])

    def stream(self) -> vad.VADStream:
        return _Stream(self)

    def playback(self, output: io.AudioOutput) -> io.AudioOutput:
        """`output`, with a tap that keeps its echo from counting as speech. This detector then serves one session.

        Once the session has started: `session.output.audio = detector.playback(session.output.audio)`.
        """
        return _Tap(output, self.playouts)


class _Tap(io.AudioOutput):
    """Frames come faster than they are played, so each stream queues them as the output does."""

    def __init__(self, output: io.AudioOutput, playouts: WeakSet[Playout]) -> None:
        capabilities = io.AudioOutputCapabilities(pause=True)
        super().__init__(
            label="talkspurt", capabilities=capabilities, next_in_chain=output, sample_rate=output.sample_rate
        )
        self._output, self._playouts = self.next_in_chain or output, playouts  # LiveKit may put a proxy in between

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        await self._output.capture_frame(frame)
        for playout in self._playouts:
            playout.add(frame.data, frame.sample_rate, frame.num_channels)

    def flush(self) -> None:
        super().flush()
        self._output.flush()

    def clear_buffer(self) -> None:
        self._output.clear_buffer()
        for playout in self._playouts:
            playout.clear()

    def pause(self) -> None:
        super().pause()
        for playout in self._playouts if self.can_pause else ():
            playout.pause(_LOST_IN_PAUSE)

    def resume(self) -> None:
        super().resume()
        for playout in self._playouts:
            playout.resume()


class _Stream(vad.VADStream):
    def __init__(self, detector: TalkspurtVAD) -> None:
        self._options, self._playout = detector.options, Playout()
        detector.playouts.add(self._playout)
        super().__init__(detector)

    async def _main_task(self) -> None:
        """A step takes less time than handing it to a thread would."""
        segment: _Segment | None = None
        before = 0.0
        async for frame in self._input_ch:
            form = (frame.sample_rate, frame.num_channels) if isinstance(frame, rtc.AudioFrame) else None
            if segment and segment.form != form:  # LiveKit wants a flush to forget the speech so far
                before, segment = segment.now, None
            if isinstance(frame, rtc.AudioFrame):
                segment = segment or _Segment(frame, before, self._options)
                for event in segment.push(frame, self._playout.take(frame.samples_per_channel, frame.sample_rate)):
                    self._event_ch.send_nowait(event)


class _Segment:
    """The frames between two flushes, which began `before` seconds into the stream."""

    def __init__(self, first: rtc.AudioFrame, before: float, options: dict[str, Any]) -> None:
        self.form, self._before = (first.sample_rate, first.num_channels), before
        self._listener = Listener(first.sample_rate, **options)
        self._threshold = options.get("threshold") or LIVE_DEFAULTS.threshold
        self._heard: list[rtc.AudioFrame] = []  # since the last report
        self._said: list[rtc.AudioFrame] = []  # the start of an overlong utterance
        self._reported = self._changed = 0.0  # the times of the last report, and of the last event
        self._last_speech = self._last_silence = 0.0  # the times of the newest frame of each kind

    @property
    def now(self) -> float:
        return self._before + self._listener.stream.time

    def push(self, frame: rtc.AudioFrame, playback: Floats | None) -> list[vad.VADEvent]:
        started, stream, found = time.perf_counter(), self._listener.stream, []
        samples = np.frombuffer(frame.data, np.int16)
        samples = samples if self.form[1] == 1 else samples.reshape(-1, self.form[1]).T
        events, utterances = self._listener.push(samples, playback)
        self._heard.append(frame)
        for kind, when in events:
            if kind == "start":
                speech = [self._frame(self._listener.so_far())]
                found.append(
                    self._event(vad.VADEventType.START_OF_SPEECH, speech, stream.time - when, 0, speaking=True)
                )
            else:
                self._keep([each.audio for each in utterances if each.start < when])
                utterances = [each for each in utterances if each.start >= when]
                found.append(
                    self._event(vad.VADEventType.END_OF_SPEECH, self._said, when - self._changed, stream.time - when)
                )
                self._said = []
            self._changed = when
        self._keep([each.audio for each in utterances])
        if stream.time // _INTERVAL > self._reported // _INTERVAL:
            found.append(self._report(time.perf_counter() - started))
        return found

    def _keep(self, parts: list[Floats]) -> None:
        """As with LiveKit's own detector, speech beyond the longest is left out of the frames."""
        self._said = self._said or [self._frame(part) for part in parts[:1]]

    def _report(self, took: float) -> vad.VADEvent:
        stream = self._listener.stream
        probability = stream.probability
        if probability >= self._threshold:
            self._last_speech = stream.time
        else:
            self._last_silence = stream.time
        lasted, heard = stream.time - self._changed, self._heard
        self._heard, self._reported = [], stream.time
        return self._event(
            vad.VADEventType.INFERENCE_DONE,
            heard,
            lasted * stream.speaking,
            lasted * (not stream.speaking),
            speaking=stream.speaking,
            probability=probability,
            inference_duration=took,
            raw_accumulated_speech=stream.time - self._last_silence,
            raw_accumulated_silence=stream.time - self._last_speech,
        )

    def _event(
        self, kind: vad.VADEventType, frames: list[rtc.AudioFrame], speech: float, silence: float, **more: Any
    ) -> vad.VADEvent:
        return vad.VADEvent(kind, round(self.now * self.form[0]), self.now, speech, silence, frames, **more)

    def _frame(self, audio: Floats) -> rtc.AudioFrame:
        return rtc.AudioFrame((audio.T * 32768).astype(np.int16).tobytes(), *self.form, audio.shape[-1])
