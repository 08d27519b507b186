"""Network files.

Each format is a module with ``read`` and perhaps ``write``, listed in `formats`. A reader steps
through the file with `cursor` or `xml_tree` and hands its nodes to a `builder`, which makes a
network or a diagram of them. A writer takes its names from `identifiers`, and captions and the like
from `annotations`.
"""
