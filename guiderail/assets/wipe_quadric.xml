<!-- A Panda holds the tool of sponge.xml over a curved sheet. The environment poses all its parts. -->
<mujoco model="wipe_quadric">
  <include file="wiping.xml"/>

  <worldbody>
    <camera name="video" pos="1.42 -0.98 1.24" xyaxes="0.69 0.724 0 -0.41 0.391 0.824" fovy="37"/>
    <camera name="observation" pos="1 0 0.94" xyaxes="0 1 0 -0.83 0 0.558" fovy="36"/>

    <!-- The unseen patch that is tangent to the sheet, under the sponge. -->
    <body name="table" mocap="true" pos="0.5 0 0.2">
      <geom name="table" type="box" pos="0 0 -0.05" size="0.12 0.12 0.05" contype="0" group="3"/>
    </body>
    <body name="sheet">
      <geom name="post" class="visual" type="cylinder" pos="0.5 0 0.1" size="0.025 0.1"
            rgba="0.13 0.14 0.16 1"/>
      <replicate count="352">
        <geom name="tile" class="visual" type="box" size="0.0155 0.0155 0.004"
              rgba="0.93 0.86 0.73 1"/>
      </replicate>
      <replicate count="12">
        <geom name="dirt" class="visual" type="cylinder" size="0.016 0.0006" rgba="0.36 0.17 0.06 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
