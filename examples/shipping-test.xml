<?xml version="1.0" encoding="UTF-8"?>
<testCases xmlns="http://www.omg.org/spec/DMN/20160719/testcase"
           xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
           xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <modelName>shipping.dmn</modelName>
  <testCase id="001" name="a letter">
    <inputNode name="Zone"><value xsi:type="xsd:string">home</value></inputNode>
    <inputNode name="Weight"><value xsi:type="xsd:decimal">0.1</value></inputNode>
    <inputNode name="Fragile"><value xsi:type="xsd:boolean">false</value></inputNode>
    <resultNode name="Price"><expected><value xsi:type="xsd:decimal">4.50</value></expected></resultNode>
  </testCase>
  <testCase id="002" name="a vase sent abroad">
    <inputNode name="Zone"><value xsi:type="xsd:string">abroad</value></inputNode>
    <inputNode name="Weight"><value xsi:type="xsd:decimal">3</value></inputNode>
    <inputNode name="Fragile"><value xsi:type="xsd:boolean">true</value></inputNode>
    <resultNode name="Price"><expected><value xsi:type="xsd:decimal">16.50</value></expected></resultNode>
  </testCase>
</testCases>
