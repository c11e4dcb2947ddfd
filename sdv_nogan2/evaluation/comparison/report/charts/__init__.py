"""The report's charts, as Plotly figure dicts.

Plotly reads tags in any text it is given, so all text from users goes through `style.as_text`.
"""
