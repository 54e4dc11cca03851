<!-- A finger that points along x from a shank, and ends in a ball. -->
<mujoco model="hook">
  <default>
    <geom type="capsule" rgba="0.58 0.61 0.66 1" conaffinity="0" friction="0.4"/>
  </default>

  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.2" pos="0.01 0 0.06" diaginertia="0.0004 0.0005 0.0002"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.015" size="0.03" rgba="0.13 0.14 0.16 1"
            contype="0"/>
      <geom name="shank" fromto="0 0 0 0 0 0.12" size="0.008"/>
      <geom name="finger" fromto="0 0 0.12 0.08 0 0.12" size="0.006"/>
      <!-- Its stiffness grows from zero with depth; under the default a sliding contact chatters. -->
      <geom name="ball" type="sphere" pos="0.09 0 0.12" size="0.012" rgba="0.05 0.6 0.85 1"
            priority="1" solimp="0 0.95 0.003"/>
      <site name="tip" pos="0.09 0 0.12" group="4"/>
    </body>
  </worldbody>
</mujoco>
