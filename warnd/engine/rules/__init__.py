"""Rule packs: their files, their conditions, and the indicators that they ask for.

Start at `pack.load_pack`. `pack_file` is the TOML's layout, `expressions` parses its conditions,
`floors` backs up a weak model, `scoring` applies a pack to rain, and `writing` saves one.
`site_table` gives each site its own numbers, and `lookup` finds the pack that a site names.
"""
