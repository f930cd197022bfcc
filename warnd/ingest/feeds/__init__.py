"""Feeds, which fetch readings from files and web services.

Start with `contract`, which says what a feed must do; `forecast_table` is the shortest example. The
others are `gauges`, `grids`, `imerg` and `smap` (both built on `earthdata`), and `open_meteo`.
`usgs` and `shakemap` fetch and read earthquakes.

They share `http` for requests, `folders` for files, `cells` for the products' grids, and `ledger`
to remember which `spans` of time have been fetched.
"""
