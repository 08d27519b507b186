"""Network files.

Each format is a module with ``read`` and ``write``, listed in `formats`. A reader steps through the
file with `cursor` or `xml_tree` and fills a `builder`, which makes a network or a diagram of it.
A writer takes its names from `identifiers`, and captions and the like from `annotations`.
"""
