"""What each format calls a tag. Within Resine, tags go by FFmpeg's names."""

import re
from typing import NamedTuple

Tags = dict[str, tuple[str, ...]]  # A tag can have several values, such as two artists.


class Names(NamedTuple):
    id3: str  # TXXX, the frame for any tag, where it has none of its own
    vorbis: str  # in FLAC and Ogg
    others: tuple[str, ...] = ()  # that some programs write
    info: bytes | None = None  # in a WAV file's INFO list


NAMES = {
    "title": Names("TIT2", "TITLE", info=b"INAM"),
    "subtitle": Names("TIT3", "SUBTITLE"),
    "artist": Names("TPE1", "ARTIST", ("author",), info=b"IART"),
    "album": Names("TALB", "ALBUM", info=b"IPRD"),
    "album_artist": Names("TPE2", "ALBUMARTIST"),
    "composer": Names("TCOM", "COMPOSER"),
    "lyricist": Names("TEXT", "LYRICIST"),
    "conductor": Names("TPE3", "CONDUCTOR"),
    "remixer": Names("TPE4", "REMIXER"),
    "date": Names("TDRC", "DATE", info=b"ICRD"),
    "original_date": Names("TDOR", "ORIGINALDATE", ("TORY",)),
    "original_artist": Names("TOPE", "ORIGINALARTIST"),
    "genre": Names("TCON", "GENRE", info=b"IGNR"),
    "mood": Names("TMOO", "MOOD"),
    "grouping": Names("TIT1", "GROUPING"),
    "track": Names("TRCK", "TRACKNUMBER", info=b"ITRK"),
    "disc": Names("TPOS", "DISCNUMBER"),
    "disc_subtitle": Names("TSST", "DISCSUBTITLE"),
    "compilation": Names("TCMP", "COMPILATION"),
    "comment": Names("COMM", "COMMENT", info=b"ICMT"),
    "lyrics": Names("USLT", "LYRICS", ("unsynced lyrics",)),
    "bpm": Names("TBPM", "BPM", ("TBP", "tmpo")),
    "key": Names("TKEY", "INITIALKEY", ("TKE",)),
    "isrc": Names("TSRC", "ISRC", ("TRC",)),
    "copyright": Names("TCOP", "COPYRIGHT", info=b"ICOP"),
    "publisher": Names("TPUB", "PUBLISHER"),
    "language": Names("TLAN", "LANGUAGE", info=b"ILNG"),
    "media": Names("TMED", "MEDIA"),
    "encoded_by": Names("TENC", "ENCODEDBY", info=b"ITCH"),
    "engineer": Names("TXXX", "ENGINEER", info=b"IENG"),
    "keywords": Names("TXXX", "KEYWORDS", info=b"IKEY"),
    "subject": Names("TXXX", "SUBJECT", info=b"ISBJ"),
    "source": Names("TXXX", "SOURCE", info=b"ISRC"),
    "title-sort": Names("TSOT", "TITLESORT", ("sort_name",)),
    "artist-sort": Names("TSOP", "ARTISTSORT", ("sort_artist",)),
    "album-sort": Names("TSOA", "ALBUMSORT", ("sort_album",)),
}


def _bare(name: str) -> str:
    return re.sub("[ _-]", "", name.lower())


_USUAL = {
    _bare(spelling): name
    for name, (id3, vorbis, others, _) in NAMES.items()
    for spelling in (name, id3, vorbis, *others)
    if spelling != "TXXX"
}


def usual_name(name: str) -> str:
    """Resine's name for a tag of any format. One that it does not know keeps its own."""
    # FFmpeg adds the language to ID3's lyrics and comments.
    known = re.sub(r"^(lyrics)-.*|^(comment)-[A-Za-z]{3}$", r"\1\2", name)
    return _USUAL.get(_bare(known), name)
