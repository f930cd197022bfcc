"""The settings in warnd.toml, as validated models.

Start with `settings`, which lists every table of the file. Most other modules define some of
those tables, from the kinds of value in `fields`. `loading` reads the file and checks the names in
it, and `starter` writes a first one.

Nothing here imports pandas or numba, so that `warnd status` starts fast.
"""
