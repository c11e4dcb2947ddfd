"""What the files of Stata, SAS and SPSS have in common. pyreadstat reads and writes their bytes."""
