<!-- A ball of sponge on a handle. A ball touches at one point, so its centre obeys n·v = 0. -->
<mujoco model="sponge">
  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.2" pos="0 0 0.07" diaginertia="0.0004 0.0004 0.0001"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.015" size="0.03" rgba="0.13 0.14 0.16 1"
            contype="0" conaffinity="0"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.12" size="0.011" rgba="0.58 0.61 0.66 1"
            contype="0" conaffinity="0"/>
      <geom name="sponge" pos="0 0 0.13" size="0.03" rgba="0.05 0.6 0.85 1" conaffinity="0"/>
      <site name="tip" pos="0 0 0.13" group="4"/>
    </body>
  </worldbody>
</mujoco>
