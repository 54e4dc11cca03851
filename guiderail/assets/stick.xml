<!-- A steel rod that hangs from a gimbal between two fingers. -->
<mujoco model="stick">
  <default>
    <geom rgba="0.13 0.14 0.16 1" contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.3" pos="0 0 0.03" diaginertia="0.0004 0.0004 0.0002"/>
      <geom type="box" pos="0 0 0.012" size="0.018 0.034 0.012" rgba="0.95 0.95 0.96 1"/>
      <replicate count="2" offset="0 0.032 0">
        <geom type="box" pos="0 -0.016 0.045" size="0.008 0.005 0.023"/>
      </replicate>
      <site name="tip" pos="0 0 0.06" group="4"/>
      <body name="stick" pos="0 0 0.06" quat="0 1 0 0">
        <inertial mass="0.2" pos="0 0 -0.065" diaginertia="0.000282 0.000282 0.000006"/>
        <joint axis="1 0 0"/>
        <joint axis="0 1 0"/>
        <geom type="sphere" size="0.012" rgba="0.85 0.3 0.15 1"/>
        <geom name="stick" type="capsule" fromto="0 0 -0.008 0 0 -0.122" size="0.008"
              rgba="0.62 0.65 0.7 1" contype="2" friction="0.1" priority="1"/>
        <site name="pivot" group="4"/>
      </body>
    </body>
  </worldbody>

  <sensor>
    <framezaxis name="upright" objtype="site" objname="pivot"/>
  </sensor>
</mujoco>
