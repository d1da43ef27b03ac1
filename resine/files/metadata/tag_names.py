"""What each format calls a tag. Within Resine, tags go by FFmpeg's names."""

import re
from typing import NamedTuple

Tags = dict[str, tuple[str, ...]]  # A tag can have several values, such as two artists.


class Names(NamedTuple):
    id3: str
    vorbis: str  # in FLAC and Ogg
    others: tuple[str, ...] = ()  # that some programs write


NAMES = {
    "title": Names("TIT2", "TITLE"),
    "subtitle": Names("TIT3", "SUBTITLE"),
    "artist": Names("TPE1", "ARTIST", ("author",)),
    "album": Names("TALB", "ALBUM"),
    "album_artist": Names("TPE2", "ALBUMARTIST"),
    "composer": Names("TCOM", "COMPOSER"),
    "lyricist": Names("TEXT", "LYRICIST"),
    "conductor": Names("TPE3", "CONDUCTOR"),
    "remixer": Names("TPE4", "REMIXER"),
    "date": Names("TDRC", "DATE"),
    "original_date": Names("TDOR", "ORIGINALDATE", ("TORY",)),
    "original_artist": Names("TOPE", "ORIGINALARTIST"),
    "genre": Names("TCON", "GENRE"),
    "mood": Names("TMOO", "MOOD"),
    "grouping": Names("TIT1", "GROUPING"),
    "track": Names("TRCK", "TRACKNUMBER"),
    "disc": Names("TPOS", "DISCNUMBER"),
    "disc_subtitle": Names("TSST", "DISCSUBTITLE"),
    "compilation": Names("TCMP", "COMPILATION"),
    "comment": Names("COMM", "COMMENT"),
    "lyrics": Names("USLT", "LYRICS", ("unsynced lyrics",)),
    "bpm": Names("TBPM", "BPM", ("TBP", "tmpo")),
    "key": Names("TKEY", "INITIALKEY", ("TKE",)),
    "isrc": Names("TSRC", "ISRC", ("TRC",)),
    "copyright": Names("TCOP", "COPYRIGHT"),
    "publisher": Names("TPUB", "PUBLISHER"),
    "language": Names("TLAN", "LANGUAGE"),
    "media": Names("TMED", "MEDIA"),
    "encoded_by": Names("TENC", "ENCODEDBY"),
    "title-sort": Names("TSOT", "TITLESORT", ("sort_name",)),
    "artist-sort": Names("TSOP", "ARTISTSORT", ("sort_artist",)),
    "album-sort": Names("TSOA", "ALBUMSORT", ("sort_album",)),
}


def _bare(name: str) -> str:
    return re.sub("[ _-]", "", name.lower())


_USUAL = {
    _bare(spelling): name
    for name, (id3, vorbis, others) in NAMES.items()
    for spelling in (name, id3, vorbis, *others)
}


def usual_name(name: str) -> str:
    """Resine's name for a tag of any format. One that it does not know keeps its own."""
    # FFmpeg adds the language to ID3's lyrics and comments.
    known = re.sub(r"^(lyrics)-.*|^(comment)-[A-Za-z]{3}$", r"\1\2", name)
    return _USUAL.get(_bare(known), name)
