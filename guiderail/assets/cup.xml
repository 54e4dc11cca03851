<!-- A gripper that holds a cup from the side. -->
<mujoco model="cup">
  <default>
    <geom rgba="0.13 0.14 0.16 1" contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <body name="body" gravcomp="1">
      <inertial mass="0.45" pos="0 0 0.04" diaginertia="0.0008 0.0008 0.0004"/>
      <geom type="box" pos="0 0 0.015" size="0.046 0.016 0.015" rgba="0.95 0.95 0.96 1" contype="1"/>
      <replicate count="2" offset="0.075 0 0">
        <geom type="box" pos="-0.0375 -0.006 0.064" size="0.0035 0.008 0.034"/>
      </replicate>
      <frame pos="0 -0.046 0.09" xyaxes="1 0 0 0 0 -1">
        <site name="cup" group="4"/>
        <site name="tip" pos="0.034 0 0.08" group="4"/>
        <geom name="cup" type="cylinder" fromto="0 0 0.08 0 0 -0.004" size="0.034"
              rgba="0.8 0.93 0.95 0.25" user="0.004 0.004"/>
        <!-- Solid, and a little larger, so that no liquid is ever crushed against the cup. -->
        <geom type="cylinder" fromto="0 0 0.082 0 0 -0.006" size="0.036" contype="1" group="3"/>
      </frame>
    </body>
  </worldbody>

  <sensor>
    <framezaxis name="upright" objtype="site" objname="cup"/>
    <frameangvel name="turning" objtype="site" objname="cup"/>
  </sensor>
</mujoco>
