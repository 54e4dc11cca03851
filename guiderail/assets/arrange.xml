<!-- Five objects on a table. Each has every part that a shape may need, and a reset sizes them. -->
<mujoco model="arrange">
  <include file="studio.xml"/>

  <option timestep="0.005" integrator="implicitfast"/>

  <default>
    <geom friction="0.8 0.005 0.002" solref="0.01 1"/>
    <default class="show">
      <geom contype="0" conaffinity="0"/>
    </default>
    <equality solref="0.01 1" active="false"/>
  </default>

  <worldbody>
    <camera name="video" pos="0.05 -0.95 0.7" xyaxes="1 0 0 0 0.53 0.848" fovy="33"/>
    <camera name="observation" pos="0 -0.69 0.87" xyaxes="1 0 0 0 0.755 0.656" fovy="27"
            resolution="128 96"/>

    <geom name="table" class="show" type="box" pos="0 0 0.025" size="0.42 0.36 0.025"
          rgba="0.27 0.3 0.35 1"/>
    <!-- It is endless, so that whatever rolls away can be picked up again. -->
    <geom name="top" type="plane" pos="0 0 0.05" size="0 0 1" group="3"/>

    <body name="hand" mocap="true">
      <geom name="tool_pad" class="show" type="cylinder" pos="0 0 0.004" size="0.012 0.004"
            rgba="0.12 0.13 0.15 1" group="2"/>
      <geom name="tool_rod" class="show" type="cylinder" pos="0 0 0.3" size="0.005 0.3"
            rgba="0.85 0.87 0.9 1" group="2"/>
    </body>

    <replicate count="5">
      <body name="object" pos="0 0 0.1">
        <freejoint/>
        <inertial pos="0 0 0" mass="0.1" diaginertia="3e-5 3e-5 3e-5"/>
        <geom name="object_box" type="box" size="0.02 0.02 0.02"/>
        <geom name="object_cylinder" type="cylinder" size="0.02 0.02" condim="6"/>
        <geom name="object_sphere" type="sphere" size="0.02" condim="6"/>
        <replicate count="12">
          <geom name="object_stave" type="box" size="0.002 0.01 0.02"/>
        </replicate>
      </body>
    </replicate>
  </worldbody>

  <equality>
    <weld body1="object0" body2="hand" relpose="0 0 0 1 0 0 0"/>
    <weld body1="object1" body2="hand" relpose="0 0 0 1 0 0 0"/>
    <weld body1="object2" body2="hand" relpose="0 0 0 1 0 0 0"/>
    <weld body1="object3" body2="hand" relpose="0 0 0 1 0 0 0"/>
    <weld body1="object4" body2="hand" relpose="0 0 0 1 0 0 0"/>
  </equality>

  <sensor>
    <contact body1="object0" data="dist" reduce="mindist"/>
    <contact body1="object1" data="dist" reduce="mindist"/>
    <contact body1="object2" data="dist" reduce="mindist"/>
    <contact body1="object3" data="dist" reduce="mindist"/>
    <contact body1="object4" data="dist" reduce="mindist"/>
  </sensor>
</mujoco>
