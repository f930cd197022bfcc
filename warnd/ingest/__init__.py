"""The outside world as readings. Nothing here opens the database.

Each part uses only those before it:

- `tables` reads users' CSV files and workbooks.
- `layers` makes sites and zones of a GIS layer or a table.
- `gauges` turns a table of rain into readings.
- `grids` reads the rain at some places from a radar, model or satellite file.
- `feeds` watches files and web services, and gives the service batches of readings to store.

`settings` loads warnd.toml together with its sites and zones.
"""
