<!-- An inspection head: a small camera on a shank, with a ring of light round its lens. -->
<mujoco model="probe">
  <default>
    <geom type="cylinder" rgba="0.13 0.14 0.16 1" contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.25" pos="0 0 0.05" diaginertia="0.0004 0.0004 0.0001"/>
      <geom fromto="0 0 0 0 0 0.012" size="0.03"/>
      <geom name="shank" type="capsule" fromto="0 0 0.01 0 0 0.084" size="0.016" contype="1"
            rgba="0.58 0.61 0.66 1"/>
      <geom fromto="0 0 0.06 0 0 0.092" size="0.019"/>
      <geom fromto="0 0 0.092 0 0 0.1" size="0.02" rgba="1 1 1 1"/>
      <site name="tip" pos="0 0 0.1" group="4"/>
    </body>
  </worldbody>
</mujoco>
