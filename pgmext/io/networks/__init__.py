"""Network files.

Each format is a module with ``read`` and ``write``, listed in `formats`. A reader steps through the
file with `cursor` or `xml_tree` and hands what it finds to `builder`. A writer takes its names from
`identifiers`.
"""
