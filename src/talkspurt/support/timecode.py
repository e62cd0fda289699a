"""Times as people read them."""


def timecode(seconds: float, decimals: int = 2) -> str:
    """[hours:]minutes:seconds."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    shown, hours = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}", int(minutes // 60)
    return f"{hours}:{int(minutes % 60):02}:{shown}" if hours else f"{int(minutes)}:{shown}"
