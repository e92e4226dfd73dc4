<?xml version="1.0" encoding="UTF-8"?>
<t:testSuite xmlns:t="http://www.bpelunit.org/schema/testSuite" xmlns:p="urn:example:parcels">
  <t:name>parcel-service</t:name>
  <t:baseURL>http://localhost:7777/ws</t:baseURL>
  <t:deployment>
    <t:put type="fixed" name="Parcels">
      <t:wsdl>parcels.wsdl</t:wsdl>
    </t:put>
    <t:partner name="Carrier" wsdl="parcels.wsdl"/>
  </t:deployment>
  <t:testCases/>
</t:testSuite>
