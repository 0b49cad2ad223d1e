"""Bytes to rows of text: delimited files, workbooks and SPSS, and finding the table in them."""
