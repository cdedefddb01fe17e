<?xml version="1.0" encoding="ISO-8859-15"?>
<USStates>
  <States><idState>1</idState><LabelState>Maine</LabelState></States>
  <States><idState>2</idState><LabelState>Vermont</LabelState></States>
  <States><idState>3</idState><LabelState>Utah</LabelState></States>
</USStates>
