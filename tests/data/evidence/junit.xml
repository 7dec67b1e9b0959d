<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="pytest" tests="3">
  <testcase classname="tests.test_money" name="test_round"/>
  <testcase classname="tests.test_money" name="test_cents">
    <failure message="assert -1166 == -1234">tests/test_money.py:9: AssertionError</failure>
  </testcase>
  <testcase classname="tests.test_money" name="test_later"><skipped/></testcase>
</testsuite></testsuites>
