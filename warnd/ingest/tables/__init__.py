"""Users' CSV files, JSON and workbooks, as tables of text.

Start with `table.read_table`. It gets a file's bytes from `contents`, splits them with `delimited`,
`workbook` or `json_rows`, finds the `header`, and has `column_builder` gather each column in the
form that `cells` gives. `numbers`, `dates`, `date_columns`, `clocks` and `coordinates` interpret
the text. `frame_cells` writes a DataFrame as such text.
"""
