<!-- A narrow blade. Its edge, at the site, is upright and faces −y. It meets no geom: see blade.py. -->
<mujoco model="knife">
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <body name="body" gravcomp="1">
      <!-- The centre of mass is at the site, because that is where an applied force acts. -->
      <inertial mass="0.1" pos="0 0 0.16" diaginertia="0.0002 0.0002 0.00002"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.012" size="0.026" rgba="0.13 0.14 0.16 1"/>
      <geom type="capsule" fromto="0 0.004 0.01 0 0.004 0.075" size="0.008" rgba="0.2 0.12 0.08 1"/>
      <geom name="blade" type="box" pos="0 0.0045 0.125" size="0.0006 0.0045 0.045"
            rgba="0.8 0.83 0.88 1"/>
      <site name="tip" pos="0 0 0.16" group="4"/>
    </body>
  </worldbody>
</mujoco>
