<View>
  <Labels name="trigger" toName="text">
    <Label value="Attack" background="#e5484d"/>
    <Label value="Arrest" background="#3e63dd"/>
  </Labels>
  <Labels name="argument" toName="text">
    <Label value="Agent" background="#0f766e" hotkey="shift+1"/>
    <Label value="Patient" background="#a16207" hotkey="shift+2"/>
    <Label value="Instrument" background="#9d174d" hotkey="shift+3"/>
    <Label value="Place" background="#4d7c0f" hotkey="shift+4"/>
    <Label value="Time" background="#0369a1" hotkey="shift+5"/>
  </Labels>
  <Text name="text" value="$text" showLabels="true"/>
</View>
