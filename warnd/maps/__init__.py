"""Maps: `terrain` and its susceptibility, landslides after `shaking`, and the `runout` of debris.

Most of it needs the "research" extra. `terrain` holds the rasters that the other two build on.
`survey` asks the maps about every place, and `consequence` adds up what is at stake there.
"""
