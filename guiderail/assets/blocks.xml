<!-- A meadow of 5 × 5 cells of 0.2 m. The environment copies the stone and poses the bodies. -->
<mujoco model="blocks">
  <include file="studio.xml"/>

  <size memory="1M"/>
  <option timestep="0.25"/>

  <default>
    <geom type="box" contype="0" conaffinity="0"/>
    <default class="stone">
      <geom size="0.095 0.095 0.06" rgba="0.55 0.57 0.62 1"/>
    </default>
    <default class="for_video">
      <geom group="2" rgba="1 0.85 0.2 1"/>
    </default>
  </default>

  <worldbody>
    <camera name="video" pos="0.63 -1.56 1.87" xyaxes="0.97 0.243 0 -0.175 0.7 0.69" fovy="36"/>
    <!-- From far above, so that nothing hides anything. It frames the cells exactly. -->
    <camera name="observation" pos="0 0 20" fovy="2.879"/>

    <geom pos="0 0 0.04" size="0.51 0.51 0.04" rgba="0.42 0.3 0.2 1"/>
    <geom pos="0 0 0.085" size="0.512 0.512 0.012" rgba="0.3 0.52 0.25 1"/>
    <replicate count="5" offset="0.2 0 0">
      <replicate count="5" offset="0 0.2 0">
        <geom group="2" pos="-0.4 -0.4 0.09" size="0.096 0.096 0.01" rgba="0.38 0.63 0.3 1"/>
      </replicate>
    </replicate>
    <geom name="stone" class="stone" pos="0 0 0.16"/>

    <!-- It faces along its x. -->
    <body name="robot" mocap="true" pos="0 0 0.1">
      <geom name="robot" pos="-0.015 0 0.055" size="0.05 0.055 0.04" rgba="0.95 0.95 0.96 1"/>
      <geom name="nose" pos="0.045 0 0.06" size="0.025 0.045 0.04" rgba="0.1 0.4 0.95 1"/>
      <geom type="cylinder" fromto="-0.02 -0.07 0.04 -0.02 0.07 0.04" size="0.04"
            rgba="0.13 0.14 0.16 1"/>
    </body>
    <body name="wood" mocap="true" pos="0 0 0.1">
      <geom name="wood_bark" pos="0 0 0.07" size="0.08 0.08 0.07" rgba="0.45 0.25 0.1 1"/>
      <geom name="wood_core" pos="0 0 0.071" size="0.06 0.06 0.071" rgba="0.9 0.6 0.25 1"/>
    </body>
    <body name="goal" mocap="true" pos="0 0 0.1">
      <geom name="goal_pad" class="for_video" size="0.09 0.09 0.002"/>
      <geom name="goal_front" class="for_video" pos="0.07 0 0" size="0.02 0.09 0.004"
            rgba="0.1 0.4 0.95 1"/>
    </body>
  </worldbody>
</mujoco>
