"""The control for a decoder's verdict: if this file fails too, the user's is not to blame."""

import io

# One black pixel. A GIF is both a picture and a video.
_INTACT_GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def intact_file() -> io.BytesIO:
    return io.BytesIO(_INTACT_GIF)
