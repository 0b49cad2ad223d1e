import logging

from adcdss.services.core.faults import DiscreetRecord, log_fault


def test_no_log_record_holds_an_exceptions_text(caplog, monkeypatch):
    monkeypatch.setattr(logging, "_logRecordFactory", DiscreetRecord)
    name, library = "Quillfeather", logging.getLogger("a library")
    try:
        int(name)
    except ValueError as fault:
        reference = log_fault(fault)
        library.exception("It failed")
        library.error("It failed: %s", fault)
        library.error(fault)
    assert name not in caplog.text
    assert reference in caplog.text and caplog.text.count("ValueError") == 4 and "int(name)" in caplog.text
