"""Past and forecast rain from Open-Meteo's weather models.

Start with `feed.OpenMeteoFeed`. Its `client` makes the requests, as the `quota` allows, and
`scaling` brings the rain of the last few days into line with the archive's.
"""
