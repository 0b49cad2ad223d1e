"""The parts of a patient's record: their details, visits, forms and timeline."""
