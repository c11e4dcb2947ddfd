"""A comparison as one self-contained HTML page, and as a summary for notebooks.

`page` has what every report holds, and `table_page` and `related_page` add their sections. Real rows reach a chart
only through `bins` and `shares`, which hide small groups. Users' text stays text: the templates escape it, and so
does `charts`.
"""
