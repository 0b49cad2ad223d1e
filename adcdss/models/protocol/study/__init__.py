"""The reproduction of McCombe's item selection and Cochrane's cost analysis. Scoring never imports it."""
