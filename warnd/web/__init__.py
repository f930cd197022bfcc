"""The console: web pages for people, and JSON for programs. Start with `app`.

It runs in its own process (`process`, `__main__`, `server`) and shares only the store with the
service. A request passes the guards of `access`, works from `context`, and reaches a view:

- `pages` only read. Their parts are `listing`, `site_map`, `site_chart`, `history` and `signs`.
  The map's own are `map_frame`, `map_labels`, `recent_rain` and `backdrop`.
- `forms`, `landslide_form`, `gauge_forms` and `publishing` act, through `form_handling` and
  `service.actions`. When they cannot, `faults` says why, and `unsent` keeps what was typed.
- `api` is for programs.

`site_index` holds where the sites are, `health` says whether the service is working,
`logins` keeps passwords and sessions, and `check` advises on the settings.
"""
