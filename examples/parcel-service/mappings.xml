<?xml version="1.0" encoding="UTF-8"?>
<mappings xmlns="bpelunit.net/classificationTreeSuiteGenerator.xsd">
  <mapping name="Weight:light"><useVariable variableName="grams" variableInstance="light"/></mapping>
  <mapping name="Weight:heavy"><useVariable variableName="grams" variableInstance="heavy"/></mapping>
  <mapping name="Destination:home"><useVariable variableName="country" variableInstance="home"/></mapping>
  <mapping name="Destination:abroad"><useVariable variableName="country" variableInstance="abroad"/></mapping>

  <mapping name="Carrier:answers">
    <useMessageExchange messageName="SendParcel" messageSlot="Request"/>
    <useMessageExchange messageName="GiveQuote" messageSlot="Quote"/>
  </mapping>
  <mapping name="Carrier:silent">
    <extends>Carrier:answers</extends>
    <deactivateTrack name="Carrier"/>
  </mapping>
</mappings>
