<!-- The built-in Panda, in the built-in room, before a sprung button. -->
<mujoco model="button">
  <include file="studio.xml"/>
  <include file="panda.xml"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <size memory="1M"/>

  <worldbody>
    <camera name="video" pos="1.35 -0.9 0.8" xyaxes="0.68 0.733 0 -0.27 0.25 0.93" fovy="38"/>
    <camera name="observation" pos="1 0 0.7" xyaxes="0 1 0 -0.75 0 0.66" fovy="36"/>
    <body name="stand" mocap="true" pos="0.5 0 0">
      <geom type="box" pos="0 0 0.06" size="0.05 0.05 0.06" rgba="0.95 0.8 0.2 1" contype="0"
            conaffinity="0"/>
      <body name="button" pos="0 0 0.13" gravcomp="1">
        <joint name="travel" type="slide" axis="0 0 -1" range="0 0.015" stiffness="400" damping="10"/>
        <geom name="button" type="cylinder" size="0.03 0.012" mass="0.2" rgba="0.85 0.15 0.15 1"
              contype="0"/>
      </body>
    </body>
  </worldbody>

  <sensor>
    <contact name="touch" geom1="button" data="force" reduce="maxforce"/>
  </sensor>
</mujoco>
