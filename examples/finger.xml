<!-- A tool is a body named "body", with a site named "tip". Its z points away from the flange. -->
<mujoco model="finger">
  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.1" pos="0 0 0.05" diaginertia="0.0002 0.0002 0.0001"/>
      <geom type="capsule" fromto="0 0 0 0 0 0.09" size="0.01" rgba="0.2 0.6 0.4 1" conaffinity="0"/>
      <site name="tip" pos="0 0 0.1" group="4"/>
    </body>
  </worldbody>
</mujoco>
