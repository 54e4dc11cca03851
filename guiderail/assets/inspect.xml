<!-- A Panda holds the head of probe.xml over a table. Each object is 5 cm tall, and stays put. -->
<mujoco model="inspect">
  <include file="studio.xml"/>
  <include file="panda.xml"/>

  <size memory="1M"/>
  <option timestep="0.02" integrator="implicitfast">
    <flag island="disable"/>
  </option>

  <default>
    <geom contype="0"/>
  </default>

  <worldbody>
    <camera name="video" pos="1.75 -0.62 0.98" xyaxes="0.3 0.954 0 -0.43 0.135 0.893" fovy="38"/>
    <camera name="observation" pos="1.3 0 0.95" xyaxes="0 1 0 -0.643 0 0.766" fovy="39"/>

    <geom name="table" type="box" pos="0.54 0 0.025" size="0.34 0.44 0.025"
          rgba="0.27 0.3 0.35 1"/>

    <body name="red" mocap="true">
      <geom name="red" type="box" size="0.025 0.025 0.025" rgba="0.88 0.14 0.12 1"/>
    </body>
    <body name="green" mocap="true">
      <geom name="green" type="cylinder" size="0.028 0.025" rgba="0.16 0.7 0.24 1"/>
    </body>
    <body name="blue" mocap="true">
      <geom name="blue" type="box" size="0.025 0.025 0.025" quat="0.924 0 0 0.383"
            rgba="0.12 0.35 0.95 1"/>
    </body>
    <body name="yellow" mocap="true">
      <geom name="yellow" type="sphere" size="0.025" rgba="0.97 0.87 0.12 1"/>
    </body>
    <body name="purple" mocap="true">
      <geom name="purple" type="cylinder" size="0.024 0.025" rgba="0.66 0.22 0.85 1"/>
    </body>
    <body name="orange" mocap="true">
      <geom name="orange" type="cylinder" size="0.026 0.025" rgba="0.97 0.5 0.08 1"/>
    </body>

    <!-- In videos, it lies under the object that is due. -->
    <geom name="mark" type="cylinder" pos="0 0 0.05" size="0.052 0.0006" rgba="0.75 0.8 0.86 1"
          group="2" conaffinity="0"/>
  </worldbody>

  <sensor>
    <contact name="bump" subtree1="link0" data="force" reduce="maxforce"/>
  </sensor>
</mujoco>
