"""A site's rain by day or by shorter steps, as it was known at each moment.

Start at `record.build_series`, and then read `walk`, which has a worked example and names the
module for each thing that it does.

Four modules prepare a record for the walk: `availability` says when each reading became known,
`provisional` revises officers' early entries, `scaling` fits satellite rain to a gauge, and
`former_sources` keeps the past of sources that a site no longer has.

Three more make a record from the gauges near a site: `nearby` interpolates them, `gauge_checks`
checks each against the others, and `gauge_versions` tells both what a gauge had measured when.
"""
