<?xml version="1.0" encoding="UTF-8"?>
<g:variableDefinitions xmlns:g="bpelunit.net/classificationTreeSuiteGenerator.xsd"
    xmlns:t="http://www.bpelunit.org/schema/testSuite" xmlns:p="urn:example:parcels">
  <g:partnerTrackSequence name="Customer" type="client">
    <g:messageSlot>Request</g:messageSlot>
  </g:partnerTrackSequence>
  <g:partnerTrackSequence name="Carrier">
    <g:messageSlot>Quote</g:messageSlot>
  </g:partnerTrackSequence>

  <g:messageExchange name="SendParcel">
    <t:sendOnly service="p:Parcels" port="ParcelsPort" operation="send" fault="false">
      <t:data>
        <p:parcel>
          <p:grams><g:variableSlot name="grams"/></p:grams>
          <p:country><g:variableSlot name="country"/></p:country>
        </p:parcel>
      </t:data>
    </t:sendOnly>
  </g:messageExchange>
  <g:messageExchange name="GiveQuote">
    <t:receiveOnly service="p:Carrier" port="CarrierPort" operation="quote" fault="false">
      <t:condition>
        <t:expression>//p:country</t:expression>
        <t:value>'<g:variableSlot name="country"/>'</t:value>
      </t:condition>
    </t:receiveOnly>
  </g:messageExchange>

  <g:variableDefinition name="grams">
    <g:instance name="light">250</g:instance>
    <g:instance name="heavy">18000</g:instance>
  </g:variableDefinition>
  <g:variableDefinition name="country">
    <g:instance name="home">NL</g:instance>
    <g:instance name="abroad">NZ</g:instance>
  </g:variableDefinition>
</g:variableDefinitions>
