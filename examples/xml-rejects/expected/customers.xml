<?xml version="1.0" encoding="UTF-8"?>
<Customers>
  <State id="2">
    <LabelState>Vermont</LabelState>
    <Customer RegisterTime="2019-05-06 08:15:00">
      <Name>
        <id>1</id>
        <CustomerName>Pebble Paving</CustomerName>
      </Name>
      <Address>4 Quarry Row</Address>
    </Customer>
    <Customer RegisterTime="2018-02-01 09:30:00.5">
      <Name>
        <id>3</id>
        <CustomerName>Moss &amp; Fern</CustomerName>
      </Name>
      <Address>7 Glade Walk</Address>
    </Customer>
  </State>
</Customers>
