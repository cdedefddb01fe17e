<Customers>
  <Customer RegisterTime="2019-05-06 08:15:00.000">
    <Name><id>1</id><CustomerName>Pebble Paving</CustomerName></Name>
    <Address><CustomerAddress>4 Quarry Row</CustomerAddress><idState>2</idState></Address>
  </Customer>
  <Customer RegisterTime="2020-11-30 17:00:05.000">
    <Name><id>2</id><CustomerName>Otter's Dive Shop</CustomerName></Name>
    <Address><CustomerAddress>18 Weir Lane</CustomerAddress><idState>3</idState></Address>
  </Customer>
  <Customer RegisterTime="2018-02-01 09:30:00.500">
    <Name><id>3</id><CustomerName>Moss &amp; Fern</CustomerName></Name>
    <Address><CustomerAddress>7 Glade Walk</CustomerAddress><idState>2</idState></Address>
  </Customer>
  <Customer RegisterTime="2021-07-19 12:00:00.000">
    <Name><id>4</id><CustomerName>Kite Savings</CustomerName></Name>
    <Address><CustomerAddress>90 Gust Street</CustomerAddress><idState>1</idState></Address>
  </Customer>
  <Customer RegisterTime="2022-01-03 06:45:10.000">
    <Name><id>5</id><CustomerName>Lantern Kitchens</CustomerName></Name>
    <Address><CustomerAddress>2 Wick Court</CustomerAddress><idState>10</idState></Address>
  </Customer>
</Customers>
