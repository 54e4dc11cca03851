<mujoco model="puck">
  <option timestep="0.01"/>
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3"/>
    <camera name="video" pos="0.1 -1 0.6" xyaxes="1 0 0 0 0.5 0.87"/>
    <camera name="observation" pos="0.1 0 1"/>
    <geom type="plane" size="0 0 0.25" rgba="0.56 0.62 0.7 1" contype="0" conaffinity="0"/>
    <geom type="cylinder" size="0.06 0.001" rgba="0.2 0.7 0.3 1" contype="0" conaffinity="0"/>
    <body pos="0 0 0.021">
      <joint name="slide" type="slide" axis="1 0 0"/>
      <geom type="cylinder" size="0.05 0.02" rgba="0.9 0.3 0.2 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="slide"/>
  </actuator>
  <sensor>
    <jointvel name="speed" joint="slide"/>
  </sensor>
</mujoco>
